package org.apache.pig.impl;

import java.io.IOException;
import java.lang.reflect.Constructor;
import java.util.Arrays;
import org.apache.pig.FuncSpec;
import org.apache.pig.backend.executionengine.ExecException;

public class PigContext {
    public static Class<?> resolveClassName(String name) throws IOException {
        try {
            return Class.forName(name.contains(".") || isPresent(name) ? name : "org.apache.pig.builtin." + name);
        } catch (ClassNotFoundException missing) {
            throw new ExecException("Could not resolve " + name, 1070, missing);
        }
    }

    public static Object instantiateFuncFromSpec(String spec) {
        return instantiateFuncFromSpec(new FuncSpec(spec));
    }

    public static Object instantiateFuncFromSpec(FuncSpec spec) {
        try {
            return instantiate(spec);
        } catch (IOException | ReflectiveOperationException failure) {
            throw new IllegalArgumentException("could not instantiate " + spec, failure);
        }
    }

    /** Uses the constructor with that many strings, or else the one that takes any number. */
    public static Object instantiate(FuncSpec spec) throws IOException, ReflectiveOperationException {
        String[] arguments = spec.getCtorArgs() == null ? new String[0] : spec.getCtorArgs();
        Class<?>[] strings = new Class<?>[arguments.length];
        Arrays.fill(strings, String.class);
        Constructor<?> variadic = null;
        for (Constructor<?> constructor : resolveClassName(spec.getClassName()).getConstructors()) {
            if (Arrays.equals(constructor.getParameterTypes(), strings)) {
                return constructor.newInstance((Object[]) arguments);
            }
            variadic = Arrays.equals(constructor.getParameterTypes(), new Class<?>[] {String[].class}) ? constructor
                                                                                                       : variadic;
        }
        if (variadic == null) {
            throw new ExecException(
                    spec.getClassName() + " has no public constructor that takes " + arguments.length + " strings");
        }
        return variadic.newInstance((Object) arguments);
    }

    private static boolean isPresent(String name) {
        return PigContext.class.getClassLoader().getResource(name + ".class") != null;
    }
}
