import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.table.api.StatementSet;
import org.apache.flink.table.api.TableEnvironment;

/**
 * The shop's Customer unit as Flink SQL joins, which give every row its IID.
 *
 * <p>Arguments: SETTINGS STATE_DIR (files STREAM_DIR | broker ADDRESS). It prints the lines that
 * driver/peers.py reads.
 */
public final class FlinkJob {
    private record Table(String name, String columns, String key, String query) {}

    private static final List<Table> TABLES = List.of(
            new Table("customer",
                    "id BIGINT, name STRING, email STRING, tier INT, updated_at BIGINT", "id",
                    "SELECT id AS iid, * FROM customer"),
            new Table("address", "id BIGINT, customer_id BIGINT, street STRING, city STRING", "id",
                    "SELECT c.id AS iid, a.* FROM address a"
                            + " JOIN customer c ON a.customer_id = c.id"),
            new Table("orders",
                    "id BIGINT, customer_id BIGINT, status STRING, cents INT, updated_at BIGINT",
                    "id",
                    "SELECT c.id AS iid, o.* FROM orders o"
                            + " JOIN customer c ON o.customer_id = c.id"),
            new Table("order_line", "order_id BIGINT, line_no INT, sku STRING, qty INT, cents INT",
                    "order_id, line_no",
                    "SELECT o.iid, l.* FROM order_line l"
                            + " JOIN placed_orders o ON l.order_id = o.id"),
            new Table("payment",
                    "id BIGINT, order_id BIGINT, `method` STRING, cents INT, settled BIGINT", "id",
                    "SELECT o.iid, p.* FROM payment p"
                            + " JOIN placed_orders o ON p.order_id = o.id"));

    public static void main(String[] arguments) throws Exception {
        TableEnvironment flink =
                TableEnvironment.create(settings(Path.of(arguments[0]), Path.of(arguments[1])));
        StatementSet inserts = flink.createStatementSet();
        for (Table table : TABLES) {
            String topic = "shop.public." + table.name;
            String source = arguments[2].equals("files")
                    ? fileSource(Path.of(arguments[3], topic + ".jsonl"))
                    : brokerSource(arguments[3], topic);
            flink.executeSql("""
                    CREATE TABLE %s (%s, PRIMARY KEY (%s) NOT ENFORCED)
                    WITH ('format' = 'debezium-json', %s)"""
                    .formatted(table.name, table.columns, table.key, source));
            flink.executeSql("CREATE VIEW placed_%s AS %s".formatted(table.name, table.query));
            flink.executeSql("""
                    CREATE TABLE tally_%1$s (iid BIGINT, %2$s)
                    WITH ('connector' = 'tally', 'table' = '%1$s')"""
                    .formatted(table.name, table.columns));
            inserts.addInsertSql(
                    "INSERT INTO tally_%1$s SELECT * FROM placed_%1$s".formatted(table.name));
        }
        inserts.execute().await();
        System.out.println("finished");
        TallySink.print();
        System.exit(0);
    }

    private static Configuration settings(Path file, Path state) throws Exception {
        Properties properties = new Properties();
        try (Reader reader = Files.newBufferedReader(file)) {
            properties.load(reader);
        }
        properties.put("execution.checkpointing.dir", state.resolve("checkpoints").toUri() + "");
        properties.put("state.backend.rocksdb.localdir", state.resolve("rocksdb").toString());
        return ConfigurationUtils.createConfiguration(properties);
    }

    private static String fileSource(Path file) {
        return "'connector' = 'filesystem', 'path' = '%s'".formatted(file);
    }

    private static String brokerSource(String address, String topic) {
        return """
                'connector' = 'kafka', 'topic' = '%s', 'properties.bootstrap.servers' = '%s',
                'properties.group.id' = 'flink', 'properties.max.poll.records' = '5000',
                'properties.receive.buffer.bytes' = '-1',
                'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset'"""
                .formatted(topic, address);
    }
}
