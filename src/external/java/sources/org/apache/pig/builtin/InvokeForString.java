package org.apache.pig.builtin;

import java.io.IOException;

public class InvokeForString extends GenericInvoker<String> {
    public InvokeForString(String... options) throws IOException, ReflectiveOperationException {
        super(options);
    }
}
