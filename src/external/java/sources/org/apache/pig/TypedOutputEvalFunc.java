package org.apache.pig;

import java.io.IOException;
import org.apache.pig.data.Tuple;

public abstract class TypedOutputEvalFunc<OUT> extends EvalFunc<OUT> {
    @SuppressWarnings("unchecked") protected Class<OUT> outTypeClass = (Class<OUT>) returnType;

    public Class<OUT> getOutputTypeClass() {
        return outTypeClass;
    }

    protected String getCounterGroup() {
        return getClass().getName();
    }

    protected void verifyInput(Tuple input, int leastSize) throws IOException {
        if (input == null || input.size() < leastSize) {
            throw new IOException("expected at least " + leastSize + " arguments");
        }
    }
}
