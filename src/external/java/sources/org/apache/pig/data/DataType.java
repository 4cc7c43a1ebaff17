package org.apache.pig.data;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.pig.backend.executionengine.ExecException;
import org.apache.pig.impl.logicalLayer.FrontendException;
import org.apache.pig.impl.logicalLayer.schema.Schema;
import org.apache.pig.impl.logicalLayer.schema.Schema.FieldSchema;
import org.joda.time.DateTime;
import snout.Host;
import snout.Libraries;
import snout.Printing;
import snout.Schemas;

/** Pig's types as numbers, and comparing and converting their values. */
public class DataType {
    public static final byte UNKNOWN = 0;
    public static final byte NULL = 1;
    public static final byte BOOLEAN = 5;
    public static final byte BYTE = 6;
    public static final byte INTEGER = 10;
    public static final byte LONG = 15;
    public static final byte FLOAT = 20;
    public static final byte DOUBLE = 25;
    public static final byte DATETIME = 30;
    public static final byte BYTEARRAY = 50;
    public static final byte CHARARRAY = 55;
    public static final byte BIGCHARARRAY = 60;
    public static final byte BIGINTEGER = 65;
    public static final byte BIGDECIMAL = 70;
    public static final byte MAP = 100;
    public static final byte TUPLE = 110;
    public static final byte BAG = 120;
    public static final byte ERROR = -1;

    private static final byte[] TYPES = {CHARARRAY, INTEGER, LONG, DOUBLE, BYTEARRAY, FLOAT, BOOLEAN, TUPLE, BAG, MAP,
            BIGINTEGER, BIGDECIMAL, BYTE, DATETIME, BIGCHARARRAY, NULL};
    private static final String[] NAMES = {"chararray", "int", "long", "double", "bytearray", "float", "boolean",
            "tuple", "bag", "map", "biginteger", "bigdecimal", "byte", "datetime", "bigchararray", "NULL"};
    private static final Class<?>[] CLASSES = {String.class, Integer.class, Long.class, Double.class,
            DataByteArray.class, Float.class, Boolean.class, Tuple.class, DataBag.class, Map.class, BigInteger.class,
            BigDecimal.class, Byte.class};

    public static byte findType(Object value) {
        return value == null ? NULL : findType((Type) value.getClass());
    }

    public static byte findType(Type type) {
        if (!(type instanceof Class)) {
            return type instanceof ParameterizedType ? findType(((ParameterizedType) type).getRawType())
                    : type == null                   ? NULL
                                                     : ERROR;
        }
        for (int index = 0; index < CLASSES.length; index++) {
            if (CLASSES[index].isAssignableFrom((Class<?>) type)) {
                return TYPES[index];
            }
        }
        return Libraries.isDateTimeClass((Class<?>) type) ? DATETIME : ERROR;
    }

    public static String findTypeName(Object value) {
        return findTypeName(findType(value));
    }

    public static String findTypeName(byte type) {
        return place(type) < 0 ? "Unknown" : NAMES[place(type)];
    }

    public static Class<?> findTypeClass(byte type) {
        return type == DATETIME                                    ? DateTime.class
                : place(type) < 0 || place(type) >= CLASSES.length ? Void.TYPE
                                                                   : CLASSES[place(type)];
    }

    public static byte findTypeByName(String name) {
        for (int index = 0; index < NAMES.length; index++) {
            if (NAMES[index].equalsIgnoreCase(name)) {
                return TYPES[index];
            }
        }
        return name == null ? NULL : UNKNOWN;
    }

    public static boolean isComplex(byte type) {
        return type == MAP || isSchemaType(type);
    }

    public static boolean isComplex(Object value) {
        return isComplex(findType(value));
    }

    public static boolean isAtomic(byte type) {
        return type >= BOOLEAN && type < MAP;
    }

    public static boolean isAtomic(Object value) {
        return isAtomic(findType(value));
    }

    public static boolean isSchemaType(byte type) {
        return type == TUPLE || type == BAG || type == MAP;
    }

    public static boolean isSchemaType(Object value) {
        return isSchemaType(findType(value));
    }

    public static boolean equalByteArrays(byte[] left, byte[] right) {
        return Arrays.equals(left, right);
    }

    public static boolean isNumberType(byte type) {
        return type >= INTEGER && type <= DOUBLE || type == BIGINTEGER || type == BIGDECIMAL;
    }

    public static boolean isUsableType(byte type) {
        return type != UNKNOWN && type != NULL && type != ERROR;
    }

    public static int compare(Object left, Object right) {
        return compare(left, right, findType(left), findType(right));
    }

    /** Types order by their numbers, and tuples, bags and maps first by their sizes. */
    @SuppressWarnings("unchecked")
    public static int compare(Object left, Object right, byte leftType, byte rightType) {
        if (left == null || right == null || leftType != rightType) {
            return Integer.signum(findType(left) - findType(right));
        }
        if (leftType == BYTEARRAY) {
            return DataByteArray.compare(((DataByteArray) left).get(), ((DataByteArray) right).get());
        }
        if (!isComplex(leftType)) {
            return ((Comparable<Object>) left).compareTo(right);
        }
        List<?> lefts = orderedItems(left);
        List<?> rights = orderedItems(right);
        int order = Integer.compare(lefts.size(), rights.size());
        for (int index = 0; order == 0 && index < lefts.size(); index++) {
            order = compare(lefts.get(index), rights.get(index));
        }
        return order;
    }

    public static Boolean toBoolean(Object value) throws ExecException {
        return value instanceof Boolean ? (Boolean) value
                : isText(value)         ? Boolean.valueOf(value.toString())
                                        : (Boolean) cast(value, BOOLEAN);
    }

    public static Integer toInteger(Object value) throws ExecException {
        return (Integer) toNumber(value, INTEGER);
    }

    public static Long toLong(Object value) throws ExecException {
        return (Long) toNumber(value, LONG);
    }

    public static Float toFloat(Object value) throws ExecException {
        return (Float) toNumber(value, FLOAT);
    }

    public static Double toDouble(Object value) throws ExecException {
        return (Double) toNumber(value, DOUBLE);
    }

    public static BigInteger toBigInteger(Object value) throws ExecException {
        return (BigInteger) toNumber(value, BIGINTEGER);
    }

    public static BigDecimal toBigDecimal(Object value) throws ExecException {
        return (BigDecimal) toNumber(value, BIGDECIMAL);
    }

    public static DateTime toDateTime(Object value) throws ExecException {
        return (DateTime) cast(value, DATETIME);
    }

    public static String toString(Object value) throws ExecException {
        return value == null ? null : Printing.print(value);
    }

    public static Boolean toBoolean(Object value, byte type) throws ExecException {
        return toBoolean(value);
    }

    public static Integer toInteger(Object value, byte type) throws ExecException {
        return toInteger(value);
    }

    public static Long toLong(Object value, byte type) throws ExecException {
        return toLong(value);
    }

    public static Float toFloat(Object value, byte type) throws ExecException {
        return toFloat(value);
    }

    public static Double toDouble(Object value, byte type) throws ExecException {
        return toDouble(value);
    }

    public static BigInteger toBigInteger(Object value, byte type) throws ExecException {
        return toBigInteger(value);
    }

    public static BigDecimal toBigDecimal(Object value, byte type) throws ExecException {
        return toBigDecimal(value);
    }

    public static DateTime toDateTime(Object value, byte type) throws ExecException {
        return toDateTime(value);
    }

    public static String toString(Object value, byte type) throws ExecException {
        return toString(value);
    }

    public static Tuple toTuple(Object value) throws ExecException {
        return (Tuple) expect(value, TUPLE);
    }

    public static DataBag toBag(Object value) throws ExecException {
        return (DataBag) expect(value, BAG);
    }

    @SuppressWarnings("unchecked")
    public static Map<String, Object> toMap(Object value) throws ExecException {
        return (Map<String, Object>) expect(value, MAP);
    }

    public static byte[] toBytes(Object value, byte type) throws ExecException {
        return toBytes(value);
    }

    public static byte[] toBytes(Object value) throws ExecException {
        if (value == null || value instanceof byte[]) {
            return (byte[]) value;
        }
        return (value instanceof DataByteArray ? (DataByteArray) value : new DataByteArray(toString(value))).get();
    }

    public static String mapToString(Map<String, Object> map) {
        return Printing.print(map);
    }

    public static FieldSchema determineFieldSchema(Object value) throws ExecException, FrontendException {
        FieldSchema field = new FieldSchema(null, findType(value));
        if (value instanceof Tuple || value instanceof DataBag) {
            field.schema = new Schema();
            for (Object item : (Iterable<?>) value) {
                if (value instanceof Tuple || field.schema.size() == 0) {
                    field.schema.add(determineFieldSchema(item));
                }
            }
        }
        return field;
    }

    private static int place(byte type) {
        int index = TYPES.length - 1;
        while (index >= 0 && TYPES[index] != type) {
            index--;
        }
        return index;
    }

    private static List<?> orderedItems(Object value) {
        if (value instanceof Tuple) {
            return ((Tuple) value).getAll();
        }
        List<Tuple> items = new ArrayList<>();
        if (value instanceof DataBag) {
            for (Tuple row : (DataBag) value) {
                items.add(row);
            }
        } else {
for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
    items.add(Host.tuple(entry.getKey(), entry.getValue()));
}
        }
        items.sort(null);
        return items;
    }

    private static boolean isText(Object value) {
        return value instanceof String || value instanceof DataByteArray;
    }

    /** Text is read strictly, as Java reads it, and not as a cast does. */
    private static Object toNumber(Object value, byte type) throws ExecException {
        if (!isText(value) && !(value instanceof Number && type <= DOUBLE)) {
            return cast(value, type);
        }
        Number number = isText(value) ? null : (Number) value;
        try {
            switch (type) {
                case INTEGER:
                    return number == null ? Integer.parseInt(value.toString()) : number.intValue();
                case LONG:
                    return number == null ? Long.parseLong(value.toString()) : number.longValue();
                case FLOAT:
                    return number == null ? Float.parseFloat(value.toString()) : number.floatValue();
                case DOUBLE:
                    return number == null ? Double.parseDouble(value.toString()) : number.doubleValue();
                case BIGINTEGER:
                    return new BigInteger(value.toString());
                default:
                    return new BigDecimal(value.toString());
            }
        } catch (NumberFormatException malformed) {
            throw new ExecException("Problem with formatting. Could not convert " + value + " to " + findTypeName(type),
                    1074, malformed);
        }
    }

    private static Object cast(Object value, byte type) throws ExecException {
        Object converted = value == null || findType(value) == type
                ? value
                : Host.ask("cast", value, Schemas.toValue(new Schema(new FieldSchema(null, type))));
        return expect(converted == null ? value : converted, type);
    }

    private static Object expect(Object value, byte type) throws ExecException {
        if (value != null && findType(value) != type) {
            throw new ExecException("Cannot convert a " + findTypeName(value) + " to a " + findTypeName(type), 1071);
        }
        return value;
    }
}
