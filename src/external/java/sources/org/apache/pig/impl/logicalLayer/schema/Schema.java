package org.apache.pig.impl.logicalLayer.schema;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.pig.ResourceSchema;
import org.apache.pig.ResourceSchema.ResourceFieldSchema;
import org.apache.pig.data.DataType;
import org.apache.pig.impl.logicalLayer.FrontendException;

public class Schema implements Serializable, Cloneable {
    private static final long serialVersionUID = 1;
    private final List<FieldSchema> fields;
    private boolean isTwoLevel;

    public Schema() {
        this(new ArrayList<FieldSchema>());
    }

    public Schema(List<FieldSchema> fields) {
        this.fields = fields;
    }

    public Schema(FieldSchema only) {
        this();
        add(only);
    }

    public Schema(Schema other) {
        this();
        for (FieldSchema field : other == null ? fields : other.fields) {
            add(new FieldSchema(field));
        }
    }

    public int size() {
        return fields.size();
    }

    public void add(FieldSchema field) {
        fields.add(field);
    }

    public List<FieldSchema> getFields() {
        return fields;
    }

    public FieldSchema getField(int index) throws FrontendException {
        if (index < 0 || index >= size()) {
            throw new FrontendException("Attempt to fetch field " + index + " from schema of size " + size(), 1026);
        }
        return fields.get(index);
    }

    public FieldSchema getField(String alias) throws FrontendException {
        return getPosition(alias) < 0 ? null : fields.get(getPosition(alias));
    }

    public FieldSchema getFieldSubNameMatch(String alias) throws FrontendException {
        return getField(alias);
    }

    public int getPositionSubName(String alias) throws FrontendException {
        return getPosition(alias);
    }

    /** The field of that name, or else the only one whose name ends in `::` and it, or else -1. */
    public int getPosition(String alias) throws FrontendException {
        List<Integer> qualified = new ArrayList<>();
        for (int index = 0; index < size(); index++) {
            String own = fields.get(index).alias;
            if (own != null && own.equals(alias)) {
                return index;
            }
            if (own != null && own.endsWith("::" + alias)) {
                qualified.add(index);
            }
        }
        if (qualified.size() > 1) {
            throw new FrontendException("Found more than one match for " + alias, 1025);
        }
        return qualified.isEmpty() ? -1 : qualified.get(0);
    }

    public Set<String> getAliases() {
        Set<String> aliases = new HashSet<>();
        for (FieldSchema field : fields) {
            aliases.add(field.alias);
        }
        aliases.remove(null);
        return aliases;
    }

    public boolean isTwoLevelAccessRequired() {
        return isTwoLevel;
    }

    public void setTwoLevelAccessRequired(boolean isTwoLevel) {
        this.isTwoLevel = isTwoLevel;
    }

    public static Schema generateNestedSchema(byte outer, byte... inner) throws FrontendException {
        Schema members = new Schema();
        for (byte type : inner) {
            members.add(new FieldSchema(null, type));
        }
        return new Schema(new FieldSchema(null, members, outer));
    }

    public static Schema getPigSchema(ResourceSchema source) throws FrontendException {
        if (source == null) {
            return null;
        }
        Schema schema = new Schema();
        for (ResourceFieldSchema field : source.getFields()) {
            schema.add(new FieldSchema(field.getName(), getPigSchema(field.getSchema()), field.getType()));
        }
        return schema;
    }

    public static boolean equals(Schema left, Schema right, boolean ignoresInner, boolean ignoresAliases) {
        if (left == null || right == null) {
            return left == right;
        }
        boolean isEqual = left.size() == right.size();
        for (int index = 0; isEqual && index < left.size(); index++) {
            isEqual = FieldSchema.equals(left.fields.get(index), right.fields.get(index), ignoresInner, ignoresAliases);
        }
        return isEqual;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Schema && equals(this, (Schema) other, false, false);
    }

    @Override
    public int hashCode() {
        return fields.hashCode();
    }

    @Override
    public Schema clone() throws CloneNotSupportedException {
        return new Schema(this);
    }

    public String prettyPrint() {
        return toString();
    }

    @Override
    public String toString() {
        return "{" + fieldsText() + "}";
    }

    public static void stringifySchema(StringBuilder out, Schema schema, byte type) throws FrontendException {
        out.append(typeText(type, schema == null ? "" : schema.fieldsText()));
    }

    /** A type as DESCRIBE prints it, given the text of what is inside. */
    public static String typeText(byte type, String inner) {
        switch (type) {
            case DataType.TUPLE:
                return "(" + inner + ")";
            case DataType.BAG:
                return "{" + inner + "}";
            case DataType.MAP:
                return "map[" + inner + "]";
            default:
                return DataType.findTypeName(type);
        }
    }

    private String fieldsText() {
        List<String> parts = new ArrayList<>();
        for (FieldSchema field : fields) {
            parts.add(field.label() + typeText(field.type, field.schema == null ? "" : field.schema.fieldsText()));
        }
        return String.join(",", parts);
    }

    public static class FieldSchema implements Serializable, Cloneable {
        private static final long serialVersionUID = 1;
        public String alias;
        public byte type;
        public Schema schema;

        public FieldSchema(String alias, byte type) {
            this.alias = alias;
            this.type = type;
        }

        public FieldSchema(String alias, Schema members) {
            this(alias, DataType.TUPLE);
            schema = members;
        }

        public FieldSchema(String alias, Schema inner, byte type) throws FrontendException {
            this(alias, type);
            if (inner != null && !DataType.isSchemaType(type)) {
                throw new FrontendException(
                        "Only a BAG, TUPLE or MAP can have schemas. Got " + DataType.findTypeName(type), 1020);
            }
            schema = inner;
        }

        public FieldSchema(FieldSchema other) {
            this(other.alias, other.type);
            schema = other.schema == null ? null : new Schema(other.schema);
        }

        public static boolean equals(
                FieldSchema left, FieldSchema right, boolean ignoresInner, boolean ignoresAliases) {
            return left != null && right != null && left.type == right.type
                    && (ignoresAliases || Objects.equals(left.alias, right.alias))
                    && (ignoresInner || Schema.equals(left.schema, right.schema, false, ignoresAliases));
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof FieldSchema && equals(this, (FieldSchema) other, false, false);
        }

        @Override
        public int hashCode() {
            return Objects.hash(alias, type, schema);
        }

        @Override
        public FieldSchema clone() throws CloneNotSupportedException {
            return new FieldSchema(this);
        }

        @Override
        public String toString() {
            return label() + DataType.findTypeName(type) + (schema == null ? "" : "(" + schema + ")");
        }

        private String label() {
            return alias == null ? "" : alias + ": ";
        }
    }
}
