package snout;

import org.apache.pig.backend.executionengine.ExecException;
import org.apache.pig.data.DataType;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.logicalLayer.schema.Schema;
import org.apache.pig.impl.logicalLayer.schema.Schema.FieldSchema;

/** Schemas as values: a tuple with a name, a type's keyword and an inner schema for each field. */
public final class Schemas {
    private Schemas() {}

    public static Tuple toValue(Schema schema) {
        if (schema == null) {
            return null;
        }
        Tuple fields = Host.tuple();
        for (FieldSchema field : schema.getFields()) {
            fields.append(Host.tuple(field.alias, DataType.findTypeName(field.type), toValue(field.schema)));
        }
        return fields;
    }

    public static Schema fromValue(Object fields) throws ExecException {
        if (fields == null) {
            return null;
        }
        Schema schema = new Schema();
        for (Object member : (Tuple) fields) {
            Tuple parts = (Tuple) member;
            FieldSchema field = new FieldSchema((String) parts.get(0), DataType.findTypeByName((String) parts.get(1)));
            field.schema = fromValue(parts.get(2));
            schema.add(field);
        }
        return schema;
    }
}
