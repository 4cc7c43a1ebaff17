package org.apache.pig.builtin;

import java.io.IOException;

public class InvokeForDouble extends GenericInvoker<Double> {
    public InvokeForDouble(String... options) throws IOException, ReflectiveOperationException {
        super(options);
    }
}
