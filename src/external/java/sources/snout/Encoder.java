package snout;

import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.pig.backend.executionengine.ExecException;
import org.apache.pig.data.DataBag;
import org.apache.pig.data.DataByteArray;
import org.apache.pig.data.DataType;
import org.apache.pig.data.Tuple;

/** Writes the values that `external/wire.rs` describes. */
final class Encoder {
    private ByteBuffer bytes = ByteBuffer.allocate(1 << 16).order(ByteOrder.LITTLE_ENDIAN);

    void writeFrame(Object value, OutputStream out) throws IOException {
        bytes.clear();
        bytes.putInt(0);
        write(value);
        bytes.putInt(0, bytes.position() - 4);
        out.write(bytes.array(), 0, bytes.position());
    }

    private void write(Object value) throws ExecException {
        if (value instanceof String) {
            sized('u', ((String) value).getBytes(StandardCharsets.UTF_8));
        } else if (value == null || value instanceof Boolean) {
            tag(value == null ? 'N' : (Boolean) value ? 'T' : 'F', 0);
        } else if (value instanceof Number) {
            number((Number) value);
        } else if (value instanceof DataByteArray || value instanceof byte[]) {
            byte[] content = DataType.toBytes(value);
            sized('s', content == null ? new byte[0] : content);
        } else if (value instanceof Tuple) {
            items('(', ((Tuple) value).getAll());
        } else if (value instanceof DataBag) {
            items('[', (DataBag) value);
        } else if (value instanceof Map) {
            tag('{', 0);
for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
    write(String.valueOf(entry.getKey()));
    write(entry.getValue());
}
tag('0', 0);
        } else if (Libraries.isDateTime(value)) {
            marked(Libraries.millisAndZone(value));
        } else {
            throw new ExecException("it gave a " + value.getClass().getName() + ", which is none of Pig's types");
        }
    }

    private void number(Number value) throws ExecException {
        if (value instanceof Integer || value instanceof Short || value instanceof Byte) {
            tag('i', 4).putInt(value.intValue());
        } else if (value instanceof Long) {
            tag('I', 8).putLong(value.longValue());
        } else if (value instanceof Float) {
            byte[] text = value.toString().getBytes(StandardCharsets.UTF_8);
            tag('f', 1 + text.length).put((byte) text.length).put(text);
        } else if (value instanceof BigDecimal) {
            marked(value.toString());
        } else if (value instanceof BigInteger) {
            BigInteger size = ((BigInteger) value).abs();
            int count = (size.bitLength() + 14) / 15;
            tag('l', 4 + 2 * count).putInt(count * ((BigInteger) value).signum());
            for (int digit = 0; digit < count; digit++) {
                bytes.putShort((short) (size.shiftRight(15 * digit).intValue() & 0x7FFF));
            }
        } else {
            tag('g', 8).putDouble(value.doubleValue());
        }
    }

    private void items(char tag, Iterable<?> items) throws ExecException {
        int countAt = tag(tag, 4).putInt(0).position() - 4;
        int count = 0;
        for (Object item : items) {
            write(item);
            count++;
        }
        bytes.putInt(countAt, count);
    }

    private void marked(Object... parts) throws ExecException {
        tag('(', 5).putInt(1 + parts.length).put((byte) '.');
        for (Object part : parts) {
            write(part);
        }
    }

    private void sized(char tag, byte[] content) {
        tag(tag, 4 + content.length).putInt(content.length).put(content);
    }

    /** Writes a tag, with room for so many more bytes. */
    private ByteBuffer tag(char tag, int room) {
        if (bytes.remaining() <= room) {
            int capacity = Math.addExact(bytes.capacity() + bytes.capacity() / 2, room + 1);
            bytes = ByteBuffer.allocate(capacity)
                            .order(ByteOrder.LITTLE_ENDIAN)
                            .put(bytes.array(), 0, bytes.position());
        }
        return bytes.put((byte) tag);
    }
}
