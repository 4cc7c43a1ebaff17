package org.apache.pig.impl.logicalLayer;

import org.apache.pig.PigException;

public class FrontendException extends PigException {
    private static final long serialVersionUID = 1;

    public FrontendException() {}

    public FrontendException(String message) {
        super(message);
    }

    public FrontendException(Throwable cause) {
        super(cause);
    }

    public FrontendException(String message, Throwable cause) {
        super(message, cause);
    }

    public FrontendException(String message, int code) {
        super(message, code);
    }

    public FrontendException(String message, int code, Throwable cause) {
        super(message, code, cause);
    }

    public FrontendException(String message, int code, byte source) {
        super(message, code, source);
    }

    public FrontendException(String message, int code, byte source, Throwable cause) {
        super(message, code, source, cause);
    }
}
