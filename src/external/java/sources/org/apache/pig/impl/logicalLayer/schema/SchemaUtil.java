package org.apache.pig.impl.logicalLayer.schema;

import java.util.Arrays;
import java.util.List;
import org.apache.pig.data.DataType;
import org.apache.pig.impl.logicalLayer.FrontendException;
import org.apache.pig.impl.logicalLayer.schema.Schema.FieldSchema;

public class SchemaUtil {
    public static Schema newTupleSchema(String name, List<String> names, List<Byte> types) throws FrontendException {
        Schema members = new Schema();
        for (int index = 0; index < types.size(); index++) {
            members.add(new FieldSchema(names == null ? "f" + index : names.get(index), types.get(index)));
        }
        return new Schema(new FieldSchema(name, members));
    }

    public static Schema newTupleSchema(String name, String[] names, Byte[] types) throws FrontendException {
        return newTupleSchema(name, Arrays.asList(names), Arrays.asList(types));
    }

    public static Schema newTupleSchema(List<String> names, List<Byte> types) throws FrontendException {
        return newTupleSchema("t", names, types);
    }

    public static Schema newTupleSchema(String[] names, Byte[] types) throws FrontendException {
        return newTupleSchema("t", names, types);
    }

    public static Schema newTupleSchema(List<Byte> types) throws FrontendException {
        return newTupleSchema(null, types);
    }

    public static Schema newTupleSchema(Byte[] types) throws FrontendException {
        return newTupleSchema(Arrays.asList(types));
    }

    public static Schema newBagSchema(String name, String tupleName, List<String> names, List<Byte> types)
            throws FrontendException {
        return new Schema(new FieldSchema(name, newTupleSchema(tupleName, names, types), DataType.BAG));
    }

    public static Schema newBagSchema(String name, String tupleName, String[] names, Byte[] types)
            throws FrontendException {
        return newBagSchema(name, tupleName, Arrays.asList(names), Arrays.asList(types));
    }

    public static Schema newBagSchema(List<String> names, List<Byte> types) throws FrontendException {
        return newBagSchema("b", "t", names, types);
    }

    public static Schema newBagSchema(String[] names, Byte[] types) throws FrontendException {
        return newBagSchema("b", "t", names, types);
    }

    public static Schema newBagSchema(List<Byte> types) throws FrontendException {
        return newBagSchema(null, types);
    }

    public static Schema newBagSchema(Byte[] types) throws FrontendException {
        return newBagSchema(Arrays.asList(types));
    }
}
