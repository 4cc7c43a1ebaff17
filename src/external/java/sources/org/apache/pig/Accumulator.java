package org.apache.pig;

import java.io.IOException;
import org.apache.pig.data.Tuple;

public interface Accumulator<T> {
    void accumulate(Tuple batch) throws IOException;
    T getValue();
    void cleanup();
}
