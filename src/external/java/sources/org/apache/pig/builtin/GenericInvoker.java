package org.apache.pig.builtin;

import java.io.IOException;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.apache.pig.EvalFunc;
import org.apache.pig.backend.executionengine.ExecException;
import org.apache.pig.data.DataBag;
import org.apache.pig.data.DataType;
import org.apache.pig.data.Tuple;

/** Calls a method by its full name. The parameters' types are given as words, such as `String int`. */
public abstract class GenericInvoker<T> extends EvalFunc<T> {
    private static final List<String> WORDS = Arrays.asList("string", "int", "long", "float", "double");
    private static final Class<?>[] CLASSES = {String.class, int.class, long.class, float.class, double.class};

    private final Class<?>[] types;
    private final Method method;
    /** 1 if the first argument is the object whose method it is. */
    private final int firstParameter;

    /** Takes the name, the types, and `false` if the method is not static. */
    protected GenericInvoker(String... options) throws IOException, ReflectiveOperationException {
        if (options.length == 0 || options.length > 3 || !options[0].contains(".")) {
            throw new ExecException(
                    "DEFINE must give a method's full name and its parameters, as in ('java.lang.Math.abs', 'int')");
        }
        String[] words =
                options.length < 2 || options[1].trim().isEmpty() ? new String[0] : options[1].trim().split(" +");
        types = new Class<?>[words.length];
        for (int index = 0; index < words.length; index++) {
            types[index] = typeNamed(words[index]);
        }
        firstParameter = options.length == 3 && !options[2].matches("(?i)static|true") ? 1 : 0;
        int dot = options[0].lastIndexOf('.');
        method = Class.forName(options[0].substring(0, dot))
                         .getMethod(options[0].substring(dot + 1),
                                 Arrays.copyOfRange(types, firstParameter, types.length));
    }

    @Override
    @SuppressWarnings("unchecked")
    public T exec(Tuple input) throws IOException {
        Object[] arguments = new Object[types.length];
        for (int index = 0; index < types.length; index++) {
            arguments[index] = converted(input.get(index), types[index]);
        }
        try {
            return (T) method.invoke(firstParameter == 0 ? null : arguments[0],
                    Arrays.copyOfRange(arguments, firstParameter, arguments.length));
        } catch (ReflectiveOperationException failure) {
            throw new ExecException(method.getName() + " failed", failure);
        }
    }

    private static Class<?> typeNamed(String word) throws ExecException {
        int index = WORDS.indexOf(word.replace("[]", "").toLowerCase(Locale.ROOT));
        if (index < 0) {
            throw new ExecException(word + " is not String, int, long, float, double or an array of one");
        }
        return word.endsWith("[]") ? Array.newInstance(CLASSES[index], 0).getClass() : CLASSES[index];
    }

    /** An array comes from the first fields of a bag. */
    private static Object converted(Object value, Class<?> type) throws ExecException {
        if (value instanceof DataBag && type.isArray()) {
            Object array = Array.newInstance(type.getComponentType(), (int) ((DataBag) value).size());
            int index = 0;
            for (Tuple row : (DataBag) value) {
                Array.set(array, index++, converted(row.get(0), type.getComponentType()));
            }
            return array;
        }
        if (type == int.class) {
            return DataType.toInteger(value);
        }
        if (type == long.class) {
            return DataType.toLong(value);
        }
        if (type == float.class) {
            return DataType.toFloat(value);
        }
        return type == double.class ? DataType.toDouble(value) : DataType.toString(value);
    }
}
