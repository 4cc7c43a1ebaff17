package org.apache.pig;

import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import org.apache.pig.data.DataType;
import org.apache.pig.impl.logicalLayer.schema.Schema;
import org.apache.pig.impl.logicalLayer.schema.Schema.FieldSchema;
import snout.Printing;

/** A schema as loaders and storers see it. */
public class ResourceSchema implements Serializable {
    private static final long serialVersionUID = 1;
    private ResourceFieldSchema[] fields = {};

    public ResourceSchema() {}

    public ResourceSchema(Schema schema) {
        fields = new ResourceFieldSchema[schema.size()];
        for (int index = 0; index < fields.length; index++) {
            fields[index] = new ResourceFieldSchema(schema.getFields().get(index));
        }
    }

    public ResourceFieldSchema[] getFields() {
        return fields;
    }

    public ResourceSchema setFields(ResourceFieldSchema[] fields) {
        this.fields = fields.clone();
        return this;
    }

    public String[] fieldNames() {
        String[] names = new String[fields.length];
        for (int index = 0; index < names.length; index++) {
            names[index] = fields[index].getName();
        }
        return names;
    }

    /** Text that `Utils.getSchemaFromString` reads back, if every field has a name. */
    @Override
    public String toString() {
        return Printing.join(Arrays.asList(fields), ",");
    }

    public static class ResourceFieldSchema implements Serializable {
        private static final long serialVersionUID = 1;
        private String name;
        private byte type;
        private String description;
        private ResourceSchema schema;

        public ResourceFieldSchema() {}

        public ResourceFieldSchema(FieldSchema field) {
            name = field.alias;
            type = field.type;
            Schema inner = field.schema;
            if (type == DataType.BAG && inner != null
                    && (inner.size() != 1 || inner.getFields().get(0).type != DataType.TUPLE)) {
                inner = new Schema(new FieldSchema(null, inner));
            }
            schema = inner == null ? null : new ResourceSchema(inner);
        }

        public String getName() {
            return name;
        }

        public ResourceFieldSchema setName(String name) {
            this.name = name;
            return this;
        }

        public byte getType() {
            return type;
        }

        public ResourceFieldSchema setType(byte type) {
            this.type = type;
            return this;
        }

        public String getDescription() {
            return description;
        }

        public ResourceFieldSchema setDescription(String description) {
            this.description = description;
            return this;
        }

        public ResourceSchema getSchema() {
            return schema;
        }

        public ResourceFieldSchema setSchema(ResourceSchema schema) throws IOException {
            this.schema = schema;
            return this;
        }

        @Override
        public String toString() {
            return (name == null ? "" : name + ":") + Schema.typeText(type, Printing.print(schema));
        }
    }
}
