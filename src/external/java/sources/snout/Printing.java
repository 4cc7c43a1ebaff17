package snout;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Values as Pig prints them. */
public final class Printing {
    private Printing() {}

    public static String print(Object value) {
        if (value instanceof Map) {
            List<String> entries = new ArrayList<>();
for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
    entries.add(entry.getKey() + "#" + print(entry.getValue()));
}
return "[" + String.join(",", entries) + "]";
        }
        return value == null ? "" : value.toString();
    }

    public static String join(Iterable<?> values, String delimiter) {
        List<String> printed = new ArrayList<>();
        for (Object value : values) {
            printed.add(print(value));
        }
        return String.join(delimiter, printed);
    }
}
