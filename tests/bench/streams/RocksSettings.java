import java.util.Map;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;

/** One large block cache and larger write buffers for the stores; Bloom filters are the default. */
public final class RocksSettings implements RocksDBConfigSetter {
    static {
        RocksDB.loadLibrary();
    }

    private static final Cache BLOCK_CACHE = new LRUCache(1L << 30);

    @Override
    public void setConfig(String store, Options options, Map<String, Object> settings) {
        BlockBasedTableConfig table = (BlockBasedTableConfig) options.tableFormatConfig();
        options.setTableFormatConfig(table.setBlockCache(BLOCK_CACHE));
        options.setWriteBufferSize(64L << 20);
    }

    @Override
    public void close(String store, Options options) {}
}
