package org.apache.pig.data;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Collection;
import java.util.Iterator;
import java.util.Objects;
import snout.Host;
import snout.Printing;

/** A bag in memory. Nothing spills: Java's heap is the limit. */
public abstract class DefaultAbstractBag implements DataBag {
    private static final long serialVersionUID = 1;
    protected Collection<Tuple> mContents;

    @Override
    public long size() {
        return mContents.size();
    }

    @Override
    public boolean isSorted() {
        return false;
    }

    @Override
    public boolean isDistinct() {
        return false;
    }

    @Override
    public Iterator<Tuple> iterator() {
        return mContents.iterator();
    }

    @Override
    public void add(Tuple row) {
        mContents.add(row);
    }

    @Override
    public void addAll(DataBag other) {
        addAll((Iterable<Tuple>) other);
    }

    public void addAll(Collection<Tuple> rows) {
        addAll((Iterable<Tuple>) rows);
    }

    public void addAll(Iterable<Tuple> rows) {
        for (Tuple row : rows) {
            add(row);
        }
    }

    @Override
    public void clear() {
        mContents.clear();
    }

    @Override
    public void markStale(boolean isStale) {}

    @Override
    public long spill() {
        return 0;
    }

    @Override
    public long getMemorySize() {
        return 48 + 128 * size();
    }

    @Override
    public void write(DataOutput out) throws IOException {
        Host.tuple(mContents.toArray()).write(out);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
        Tuple rows = new DefaultTuple();
        rows.readFields(in);
        for (Object row : rows) {
            add((Tuple) row);
        }
    }

    @Override
    public int compareTo(Object other) {
        return DataType.compare(this, other);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof DataBag && compareTo(other) == 0;
    }

    @Override
    public int hashCode() {
        int hash = 0;
        for (Tuple row : this) {
            hash += Objects.hashCode(row);
        }
        return hash;
    }

    @Override
    public String toString() {
        return "{" + Printing.join(this, ",") + "}";
    }
}
