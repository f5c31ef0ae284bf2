import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.types.RowKind;

/**
 * The 'tally' connector: counts a table's rows and sums their IIDs. It stores no row, so Flink is
 * spared the database that it would need before anyone could read an instance.
 */
public final class TallySink implements DynamicTableSinkFactory {
    private record Tally(LongAdder rows, LongAdder iidSum) {}

    private static final ConfigOption<String> TABLE =
            ConfigOptions.key("table").stringType().noDefaultValue();
    private static final Map<String, Tally> TALLIES = new ConcurrentHashMap<>();
    private static final AtomicBoolean STARTED = new AtomicBoolean();

    static void print() {
        TALLIES.forEach((table, tally) ->
                System.out.println("table " + table + " " + tally.rows + " " + tally.iidSum));
    }

    @Override
    public String factoryIdentifier() {
        return "tally";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(TABLE);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        return new TableSink(context.getCatalogTable().getOptions().get(TABLE.key()));
    }

    private record TableSink(String table) implements DynamicTableSink {
        @Override
        public ChangelogMode getChangelogMode(ChangelogMode requested) {
            return ChangelogMode.all();
        }

        @Override
        public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
            String name = table;
            Sink<RowData> sink = unused -> new Writer(TALLIES.computeIfAbsent(
                    name, absent -> new Tally(new LongAdder(), new LongAdder())));
            return SinkV2Provider.of(sink);
        }

        @Override
        public DynamicTableSink copy() {
            return this;
        }

        @Override
        public String asSummaryString() {
            return "tally of " + table;
        }
    }

    private record Writer(Tally tally) implements SinkWriter<RowData> {
        @Override
        public void write(RowData row, Context context) {
            // Customers come straight from their source, so the first row ends start-up.
            if (!STARTED.get() && !STARTED.getAndSet(true)) {
                System.out.println("started");
            }
            RowKind kind = row.getRowKind();
            int sign = kind == RowKind.INSERT || kind == RowKind.UPDATE_AFTER ? 1 : -1;
            tally.rows.add(sign);
            tally.iidSum.add(sign * row.getLong(0));
        }

        @Override
        public void flush(boolean endOfInput) {}

        @Override
        public void close() {}
    }
}
