package org.apache.pig;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.pig.impl.logicalLayer.schema.Schema;

/** A class with its constructor's arguments. */
public class FuncSpec implements Serializable, Cloneable {
    private static final long serialVersionUID = 1;
    private static final Pattern QUOTED = Pattern.compile("'((?:\\\\.|[^'\\\\])*)'");

    private String className;
    private String[] arguments;
    private Schema parameters;

    public FuncSpec(String className, String[] arguments, Schema parameters) {
        this.className = className;
        this.arguments = arguments;
        this.parameters = parameters;
    }

    public FuncSpec(String className, String[] arguments) {
        this(className, arguments, null);
    }

    public FuncSpec(String className, String argument) {
        this(className, new String[] {argument});
    }

    public FuncSpec(String spec) {
        this(spec, (Schema) null);
    }

    /** From text such as `shop.Wrap('a', 'b')`. */
    public FuncSpec(String spec, Schema parameters) {
        this(getClassNameFromSpec(spec), null, parameters);
        List<String> found = new ArrayList<>();
        for (Matcher quoted = QUOTED.matcher(spec); quoted.find();) {
            found.add(quoted.group(1));
        }
        arguments = found.isEmpty() ? null : found.toArray(new String[0]);
    }

    public static String getClassNameFromSpec(String spec) {
        return spec.split("\\(")[0].trim();
    }

    public String getClassName() {
        return className;
    }

    public void setClassName(String className) {
        this.className = className;
    }

    public String[] getCtorArgs() {
        return arguments;
    }

    public void setCtorArgs(String[] arguments) {
        this.arguments = arguments;
    }

    public Schema getInputArgsSchema() {
        return parameters;
    }

    public void setInputArgsSchema(Schema parameters) {
        this.parameters = parameters;
    }

    @Override
    public String toString() {
        return className
                + (arguments == null || arguments.length == 0 ? "" : "('" + String.join("','", arguments) + "')");
    }
}
