package org.apache.pig.impl.util;

import org.apache.pig.backend.executionengine.ExecException;
import org.apache.pig.impl.logicalLayer.schema.Schema;
import org.apache.pig.parser.ParserException;
import snout.Host;
import snout.Schemas;

public class Utils {
    public static Schema getSchemaFromString(String text) throws ParserException {
        try {
            return Schemas.fromValue(Host.ask("schema", text));
        } catch (ExecException malformed) {
            throw new ParserException(malformed.getMessage());
        }
    }
}
