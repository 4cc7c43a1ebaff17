package org.apache.pig.builtin;

import java.io.IOException;

public class InvokeForInt extends GenericInvoker<Integer> {
    public InvokeForInt(String... options) throws IOException, ReflectiveOperationException {
        super(options);
    }
}
