package org.apache.pig;

import java.io.IOException;
import org.apache.pig.data.Tuple;
import snout.Generics;

/** A function of one value, which is not called for null. */
@SuppressWarnings({"unchecked", "rawtypes"})
public abstract class PrimitiveEvalFunc<IN, OUT> extends TypedOutputEvalFunc<OUT> {
    protected Class<IN> inTypeClass = (Class<IN>) Generics.argument(getClass(), PrimitiveEvalFunc.class, 0);

    public PrimitiveEvalFunc() {}

    public PrimitiveEvalFunc(Class in, Class out) {
        inTypeClass = in;
        outTypeClass = out;
        returnType = out;
    }

    public Class<IN> getInputTypeClass() {
        return inTypeClass;
    }

    public abstract OUT exec(IN input) throws IOException;

    @Override
    public OUT exec(Tuple arguments) throws IOException {
        verifyInput(arguments, 1);
        return arguments.isNull(0) ? null : exec((IN) arguments.get(0));
    }
}
