package org.apache.pig.parser;

import org.apache.pig.impl.logicalLayer.FrontendException;

public class ParserException extends FrontendException {
    private static final long serialVersionUID = 1;

    public ParserException() {}

    public ParserException(String message) {
        super(message);
    }
}
