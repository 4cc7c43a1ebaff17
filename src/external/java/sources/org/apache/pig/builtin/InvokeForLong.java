package org.apache.pig.builtin;

import java.io.IOException;

public class InvokeForLong extends GenericInvoker<Long> {
    public InvokeForLong(String... options) throws IOException, ReflectiveOperationException {
        super(options);
    }
}
