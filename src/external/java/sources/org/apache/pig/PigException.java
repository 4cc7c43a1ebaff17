package org.apache.pig;

import java.io.IOException;

public class PigException extends IOException {
    public static final byte INPUT = 2;
    public static final byte BUG = 4;
    public static final byte USER_ENVIRONMENT = 8;
    public static final byte REMOTE_ENVIRONMENT = 16;
    public static final byte ERROR = -1;
    private static final long serialVersionUID = 1;

    protected int errorCode;
    protected byte errorSource = BUG;

    public PigException() {}

    public PigException(String message) {
        super(message);
    }

    public PigException(Throwable cause) {
        super(cause);
    }

    public PigException(String message, Throwable cause) {
        super(message, cause);
    }

    public PigException(String message, int code) {
        this(message, code, BUG, null);
    }

    public PigException(String message, int code, Throwable cause) {
        this(message, code, BUG, cause);
    }

    public PigException(String message, int code, byte source) {
        this(message, code, source, null);
    }

    public PigException(String message, int code, byte source, Throwable cause) {
        super(message, cause);
        errorCode = code;
        errorSource = source;
    }

    public int getErrorCode() {
        return errorCode;
    }

    public void setErrorCode(int code) {
        errorCode = code;
    }

    public byte getErrorSource() {
        return errorSource;
    }

    public void setErrorSource(byte source) {
        errorSource = source;
    }
}
