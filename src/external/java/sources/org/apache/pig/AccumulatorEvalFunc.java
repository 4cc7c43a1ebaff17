package org.apache.pig;

import java.io.IOException;
import org.apache.pig.data.Tuple;

public abstract class AccumulatorEvalFunc<T> extends EvalFunc<T> implements Accumulator<T> {
    @Override public abstract void accumulate(Tuple batch) throws IOException;
    @Override public abstract T getValue();
    @Override public abstract void cleanup();

    @Override
    public T exec(Tuple input) throws IOException {
        accumulate(input);
        T result = getValue();
        cleanup();
        return result;
    }
}
