package org.apache.pig;

import java.io.IOException;
import java.lang.reflect.Type;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.pig.backend.hadoop.executionengine.physicalLayer.PigLogger;
import org.apache.pig.backend.hadoop.executionengine.physicalLayer.PigProgressable;
import org.apache.pig.builtin.OutputSchema;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.logicalLayer.FrontendException;
import org.apache.pig.impl.logicalLayer.schema.Schema;
import org.apache.pig.impl.util.Utils;
import org.apache.pig.parser.ParserException;
import snout.Generics;
import snout.Host;
import snout.Libraries;

/** A function of one row's values. */
@SuppressWarnings("rawtypes")
public abstract class EvalFunc<T> {
    public enum SchemaType { NORMAL, VARARG }

    private static int nextSchemaId;

    protected PigProgressable reporter;
    protected Log log = Libraries.logFor(getClass());
    protected PigLogger pigLogger;
    protected Type returnType = Generics.argument(getClass(), EvalFunc.class, 0);
    private Schema inputSchema;

    public abstract T exec(Tuple input) throws IOException;

    public Schema outputSchema(Schema input) {
        OutputSchema declared = getClass().getAnnotation(OutputSchema.class);
        try {
            return declared == null ? null : Utils.getSchemaFromString(declared.value());
        } catch (ParserException malformed) {
            throw new IllegalArgumentException(malformed);
        }
    }

    protected String getSchemaName(String name, Schema input) {
        boolean hasAlias = input != null && !input.getAliases().isEmpty();
        return name + "_" + (hasAlias ? input.getAliases().iterator().next() + "_" : "") + ++nextSchemaId;
    }

    public Type getReturnType() {
        return returnType;
    }

    public List<FuncSpec> getArgToFuncMapping() throws FrontendException {
        return null;
    }

    public SchemaType getSchemaType() {
        return SchemaType.NORMAL;
    }

    public void finish() {}

    public final void progress() {}

    public final void warn(String message, Enum kind) {
        Host.warn(message, kind);
    }

    public Log getLogger() {
        return log;
    }

    public PigProgressable getReporter() {
        return reporter;
    }

    public final void setReporter(PigProgressable reporter) {
        this.reporter = reporter;
    }

    public PigLogger getPigLogger() {
        return pigLogger;
    }

    public final void setPigLogger(PigLogger pigLogger) {
        this.pigLogger = pigLogger;
    }

    public void setUDFContextSignature(String signature) {}

    public Schema getInputSchema() {
        return inputSchema;
    }

    public void setInputSchema(Schema input) {
        inputSchema = input;
    }

    public List<String> getCacheFiles() {
        return null;
    }

    public List<String> getShipFiles() {
        return null;
    }

    public LoadCaster getLoadCaster() throws IOException {
        return null;
    }

    public boolean isAsynchronous() {
        return false;
    }

    public boolean allowCompileTimeCalculation() {
        return false;
    }

    public boolean needEndOfAllInputProcessing() {
        return false;
    }

    public void setEndOfAllInput(boolean hasEnded) {}
}
