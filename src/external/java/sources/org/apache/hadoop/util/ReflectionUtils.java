package org.apache.hadoop.util;

import java.lang.reflect.Constructor;
import org.apache.hadoop.conf.Configurable;
import org.apache.hadoop.conf.Configuration;

public class ReflectionUtils {
    public static <T> T newInstance(Class<T> type, Configuration settings) {
        try {
            Constructor<T> constructor = type.getDeclaredConstructor();
            constructor.setAccessible(true);
            T made = constructor.newInstance();
            if (made instanceof Configurable) {
                ((Configurable) made).setConf(settings);
            }
            return made;
        } catch (ReflectiveOperationException failure) {
            throw new IllegalArgumentException(failure);
        }
    }
}
