package snout;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.pig.data.DataBag;
import org.apache.pig.data.DataByteArray;
import org.apache.pig.data.DefaultDataBag;
import org.apache.pig.data.DefaultTuple;
import org.apache.pig.data.Tuple;

/** Reads the values that `external/wire.rs` describes. */
final class Decoder {
    private final ByteBuffer bytes;

    Decoder(byte[] frame) {
        bytes = ByteBuffer.wrap(frame).order(ByteOrder.LITTLE_ENDIAN);
    }

    Object read() {
        switch (bytes.get()) {
            case 'T':
                return true;
            case 'F':
                return false;
            case 'i':
                return bytes.getInt();
            case 'I':
                return bytes.getLong();
            case 'g':
                return bytes.getDouble();
            case 'f':
                return Float.valueOf(text(bytes.get()));
            case 'l':
                return bigInteger(bytes.getInt());
            case 'u':
                return text(bytes.getInt());
            case 's':
                byte[] content = new byte[bytes.getInt()];
                bytes.get(content);
                return new DataByteArray(content);
            case '(':
                return tuple(bytes.getInt());
            case '[':
                DataBag bag = new DefaultDataBag();
                for (int left = bytes.getInt(); left > 0; left--) {
                    bag.add((Tuple) read());
                }
                return bag;
            case '{':
                Map<Object, Object> map = new HashMap<>();
                for (Object key = read(); key != null; key = read()) {
                    map.put(key, read());
                }
                return map;
            default:
                return null;
        }
    }

    private String text(int length) {
        int start = bytes.position();
        bytes.position(start + length);
        return new String(bytes.array(), start, length, StandardCharsets.UTF_8);
    }

    private BigInteger bigInteger(int signedCount) {
        BigInteger size = BigInteger.ZERO;
        for (int digit = 0; digit < Math.abs(signedCount); digit++) {
            size = size.or(BigInteger.valueOf(bytes.getShort()).shiftLeft(15 * digit));
        }
        return signedCount < 0 ? size.negate() : size;
    }

    private Object tuple(int count) {
        boolean isMarked = count > 0 && bytes.get(bytes.position()) == '.';
        List<Object> members = new ArrayList<>(count);
        while (members.size() < count) {
            members.add(read());
        }
        if (!isMarked) {
            return new DefaultTuple(members);
        }
        return count == 2 ? new BigDecimal((String) members.get(1))
                          : Libraries.dateTime((Long) members.get(1), (String) members.get(2));
    }
}
