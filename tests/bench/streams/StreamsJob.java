import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.processor.api.FixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyProcessorContext;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.QueryableStoreTypes;

/**
 * The shop's Customer unit as Kafka Streams foreign-key joins, which give every row its IID.
 *
 * <p>Arguments: SETTINGS STATE_DIR broker ADDRESS. It prints the lines that driver/peers.py reads.
 */
public final class StreamsJob {
    private static final String TOPIC_PREFIX = "shop.public.";
    private static final List<String> TABLES =
            List.of("customer", "address", "orders", "order_line", "payment");
    private static final List<String> PARENTS = List.of("customer", "orders");
    // A new name each time, so that a run never resumes an earlier one.
    private static final String APPLICATION = "streams-" + System.currentTimeMillis();

    public static void main(String[] arguments) throws Exception {
        Properties settings = new Properties();
        try (Reader reader = Files.newBufferedReader(Path.of(arguments[0]))) {
            settings.load(reader);
        }
        settings.put("application.id", APPLICATION);
        settings.put("state.dir", arguments[1]);
        settings.put("bootstrap.servers", arguments[3]);
        settings.put("default.key.serde", Serdes.StringSerde.class);
        settings.put("default.value.serde", Serdes.ByteArraySerde.class);
        settings.put("main.consumer.interceptor.classes", Activity.class.getName());

        KafkaStreams streams = new KafkaStreams(joins().build(settings), settings);
        streams.start();
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", arguments[3]))) {
            while (streams.state() != KafkaStreams.State.RUNNING || !caughtUp(admin)) {
                if (streams.state().hasStartedOrFinishedShuttingDown()) {
                    System.exit(1);
                }
                Thread.sleep(250);
            }
        }
        System.out.println("finished");
        TABLES.forEach(table -> printTally(streams, table));
        Runtime.getRuntime().halt(0);
    }

    private static StreamsBuilder joins() {
        StreamsBuilder builder = new StreamsBuilder();
        var customers = source(builder, "customer", "id", "customer");
        child(builder, "address", "customer_id", customers);
        var orders = child(builder, "orders", "customer_id", customers);
        child(builder, "order_line", "order_id", orders);
        child(builder, "payment", "order_id", orders);
        return builder;
    }

    private static KTable<String, byte[]> child(
            StreamsBuilder builder, String table, String link, KTable<String, byte[]> parent) {
        // The inner join leaves stale rows behind when an update races with its parent's delete.
        return source(builder, table, link, table + "-source")
                .leftJoin(parent, (byte[] row) -> Row.parentKey(row), Row::place, store(table));
    }

    private static KTable<String, byte[]> source(
            StreamsBuilder builder, String table, String referenceColumn, String store) {
        return builder.<String, byte[]>stream(TOPIC_PREFIX + table)
                .processValues(() -> new Decoder(referenceColumn))
                .toTable(store(store));
    }

    private static Materialized<String, byte[], KeyValueStore<Bytes, byte[]>> store(String name) {
        var store = Materialized.<String, byte[], KeyValueStore<Bytes, byte[]>>as(name)
                .withKeySerde(Serdes.String()).withValueSerde(Serdes.ByteArray());
        // A parent that comes and goes within one cache flush is never announced as deleted,
        // though children have joined it in the meantime, so parents cannot be cached.
        return PARENTS.contains(name) ? store.withCachingDisabled() : store;
    }

    /** A commit follows its output, so the job is done once every topic it reads is committed. */
    private static boolean caughtUp(Admin admin) throws Exception {
        var committed =
                admin.listConsumerGroupOffsets(APPLICATION).partitionsToOffsetAndMetadata().get();
        List<String> topics = admin.listTopics().names().get().stream()
                .filter(name -> name.startsWith(TOPIC_PREFIX)
                        || name.startsWith(APPLICATION) && !name.endsWith("-changelog"))
                .toList();
        Map<TopicPartition, OffsetSpec> wanted = new HashMap<>();
        admin.describeTopics(topics).allTopicNames().get().forEach((name, topic) ->
                topic.partitions().forEach(partition -> wanted.put(
                        new TopicPartition(name, partition.partition()), OffsetSpec.latest())));
        return admin.listOffsets(wanted).all().get().entrySet().stream().allMatch(end -> {
            var position = committed.get(end.getKey());
            return (position == null ? 0 : position.offset()) == end.getValue().offset();
        });
    }

    private static void printTally(KafkaStreams streams, String table) {
        long rows = 0;
        long iidSum = 0;
        var query = StoreQueryParameters.fromNameAndType(
                table, QueryableStoreTypes.<String, byte[]>keyValueStore());
        try (var all = streams.store(query).all()) {
            for (; all.hasNext(); rows++) {
                iidSum += Row.reference(all.next().value);
            }
        }
        System.out.println("table " + table + " " + rows + " " + iidSum);
    }

    private static final class Decoder implements FixedKeyProcessor<String, byte[], byte[]> {
        private final String referenceColumn;
        private FixedKeyProcessorContext<String, byte[]> context;

        Decoder(String referenceColumn) {
            this.referenceColumn = referenceColumn;
        }

        @Override
        public void init(FixedKeyProcessorContext<String, byte[]> context) {
            this.context = context;
            Activity.commitWhenIdle(context);
        }

        @Override
        public void process(FixedKeyRecord<String, byte[]> message) {
            context.forward(message.withValue(Row.decode(message.value(), referenceColumn)));
        }
    }
}
