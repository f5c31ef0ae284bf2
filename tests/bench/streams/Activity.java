import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ProcessingContext;

/** Watches the consumers, so that neither start-up nor waiting for a commit is timed. */
public final class Activity implements ConsumerInterceptor<byte[], byte[]> {
    private static final Duration IDLE = Duration.ofMillis(200);
    private static final AtomicBoolean STARTED = new AtomicBoolean();
    private static volatile long lastRecordMs = Long.MAX_VALUE;

    /** Caches hold rows until a commit, so the stream's end would wait an interval a level. */
    static void commitWhenIdle(ProcessingContext context) {
        context.schedule(IDLE, PunctuationType.WALL_CLOCK_TIME, nowMs -> {
            if (nowMs - lastRecordMs > IDLE.toMillis()) {
                context.commit();
            }
        });
    }

    @Override
    public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
        if (!records.isEmpty()) {
            lastRecordMs = System.currentTimeMillis();
            if (!STARTED.getAndSet(true)) {
                System.out.println("started");
            }
        }
        return records;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
