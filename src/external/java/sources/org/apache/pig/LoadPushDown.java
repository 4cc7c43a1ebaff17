package org.apache.pig;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.pig.impl.logicalLayer.FrontendException;

/** snout never pushes a projection into a Java loader, so these types only need to link. */
public interface LoadPushDown {
    enum OperatorSet { PROJECTION }

    List<OperatorSet> getFeatures();
    RequiredFieldResponse pushProjection(RequiredFieldList fields) throws FrontendException;

    class RequiredField implements Serializable {
        private static final long serialVersionUID = 1;
        private final String alias;
        private final int index;
        private final List<RequiredField> subFields;
        private final byte type;

        public RequiredField(String alias, int index, List<RequiredField> subFields, byte type) {
            this.alias = alias;
            this.index = index;
            this.subFields = subFields;
            this.type = type;
        }

        public String getAlias() {
            return alias;
        }

        public int getIndex() {
            return index;
        }

        public List<RequiredField> getSubFields() {
            return subFields;
        }

        public byte getType() {
            return type;
        }
    }

    class RequiredFieldList implements Serializable {
        private static final long serialVersionUID = 1;
        private final List<RequiredField> fields;

        public RequiredFieldList() {
            this(new ArrayList<RequiredField>());
        }

        public RequiredFieldList(List<RequiredField> fields) {
            this.fields = fields;
        }

        public List<RequiredField> getFields() {
            return fields;
        }

        public void add(RequiredField field) {
            fields.add(field);
        }
    }

    class RequiredFieldResponse {
        private final boolean isHonoured;

        public RequiredFieldResponse(boolean isHonoured) {
            this.isHonoured = isHonoured;
        }

        public boolean getRequiredFieldResponse() {
            return isHonoured;
        }
    }
}
