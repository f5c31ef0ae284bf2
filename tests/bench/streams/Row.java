import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;

/** A row as bytes, to need no serializer: a reference (its link, later its IID), then its JSON. */
final class Row {
    private static final JsonFactory JSON = new JsonFactory();

    private Row() {}

    /** The after-image of a Debezium message, or null for a delete. The rest is not even parsed. */
    static byte[] decode(byte[] message, String referenceColumn) {
        if (message == null) {
            return null;
        }
        try (JsonParser parser = JSON.createParser(message)) {
            parser.nextToken();
            while (!parser.nextFieldName().equals("after")) {
                parser.nextToken();
                parser.skipChildren();
            }
            if (parser.nextToken() == JsonToken.VALUE_NULL) {
                return null;
            }
            int start = (int) parser.currentTokenLocation().getByteOffset();
            long reference = 0;
            for (String column; (column = parser.nextFieldName()) != null; ) {
                parser.nextToken();
                if (column.equals(referenceColumn)) {
                    reference = parser.getLongValue();
                }
            }
            int length = (int) parser.currentLocation().getByteOffset() - start;
            return ByteBuffer.allocate(Long.BYTES + length)
                    .putLong(reference).put(message, start, length).array();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static long reference(byte[] row) {
        return ByteBuffer.wrap(row).getLong();
    }

    /** The Kafka key of the row's parent. */
    static String parentKey(byte[] row) {
        return "{\"id\":" + reference(row) + "}";
    }

    /** The child with its parent's IID, or null, which deletes it, if it has no parent. */
    static byte[] place(byte[] child, byte[] parent) {
        if (parent == null) {
            return null;
        }
        return ByteBuffer.wrap(child.clone()).putLong(reference(parent)).array();
    }
}
