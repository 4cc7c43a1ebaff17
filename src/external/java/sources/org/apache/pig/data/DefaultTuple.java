package org.apache.pig.data;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.io.Text;
import org.apache.pig.backend.executionengine.ExecException;
import org.apache.pig.impl.util.ObjectSerializer;

public class DefaultTuple extends AbstractTuple {
    private static final long serialVersionUID = 1;
    protected List<Object> mFields;

    public DefaultTuple() {
        this(new ArrayList<>());
    }

    /** Keeps the list itself. */
    public DefaultTuple(List<Object> members) {
        mFields = members;
    }

    @Override
    public int size() {
        return mFields.size();
    }

    @Override
    public Object get(int index) throws ExecException {
        return mFields.get(index);
    }

    @Override
    public void set(int index, Object value) throws ExecException {
        mFields.set(index, value);
    }

    @Override
    public void append(Object value) {
        mFields.add(value);
    }

    @Override
    public List<Object> getAll() {
        return mFields;
    }

    @Override
    public long getMemorySize() {
        return 48 + 32L * size();
    }

    @Override
    public void write(DataOutput out) throws IOException {
        Text.writeString(out, ObjectSerializer.serialize(new ArrayList<>(mFields)));
    }

    @Override
    @SuppressWarnings("unchecked")
    public void readFields(DataInput in) throws IOException {
        mFields = (List<Object>) ObjectSerializer.deserialize(Text.readString(in));
    }
}
