package snout;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.HashMap;
import java.util.Map;

/** Finds what a class gave for the type parameters of one of its superclasses. */
public final class Generics {
    private Generics() {}

    /** `Object` if it was left open. */
    public static Class<?> argument(Class<?> type, Class<?> base, int index) {
        Map<Type, Type> given = new HashMap<>();
        for (; type != base; type = type.getSuperclass()) {
            if (type.getGenericSuperclass() instanceof ParameterizedType) {
                Type[] arguments = ((ParameterizedType) type.getGenericSuperclass()).getActualTypeArguments();
                for (int place = 0; place < arguments.length; place++) {
                    given.put(type.getSuperclass().getTypeParameters()[place],
                            given.getOrDefault(arguments[place], arguments[place]));
                }
            }
        }
        Type found = given.get(base.getTypeParameters()[index]);
        found = found instanceof ParameterizedType ? ((ParameterizedType) found).getRawType() : found;
        return found instanceof Class ? (Class<?>) found : Object.class;
    }
}
