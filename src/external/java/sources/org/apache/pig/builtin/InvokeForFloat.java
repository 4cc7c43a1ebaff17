package org.apache.pig.builtin;

import java.io.IOException;

public class InvokeForFloat extends GenericInvoker<Float> {
    public InvokeForFloat(String... options) throws IOException, ReflectiveOperationException {
        super(options);
    }
}
