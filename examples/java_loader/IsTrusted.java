package gauges;

import java.io.IOException;
import org.apache.pig.FilterFunc;
import org.apache.pig.data.Tuple;

/** Quality 1 was measured, and 2 was checked afterwards. */
public class IsTrusted extends FilterFunc {
    @Override
    public Boolean exec(Tuple arguments) throws IOException {
        Integer quality = (Integer) arguments.get(0);
        return quality != null && quality <= 2;
    }
}
