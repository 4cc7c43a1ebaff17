package org.apache.pig.data;

import java.util.Iterator;
import org.apache.pig.backend.executionengine.ExecException;
import snout.Printing;

public abstract class AbstractTuple implements Tuple {
    private static final long serialVersionUID = 1;

    @Override
    public boolean isNull(int index) throws ExecException {
        return get(index) == null;
    }

    @Override
    public byte getType(int index) throws ExecException {
        return DataType.findType(get(index));
    }

    @Override
    public Iterator<Object> iterator() {
        return getAll().iterator();
    }

    @Override
    public String toDelimitedString(String delimiter) throws ExecException {
        return Printing.join(this, delimiter);
    }

    @Override
    public int compareTo(Object other) {
        return DataType.compare(this, other);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Tuple && compareTo(other) == 0;
    }

    @Override
    public int hashCode() {
        int hash = 17;
        for (Object member : this) {
            hash = member == null ? hash : 31 * hash + member.hashCode();
        }
        return hash;
    }

    @Override
    public String toString() {
        return "(" + Printing.join(this, ",") + ")";
    }
}
