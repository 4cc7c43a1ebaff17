package org.apache.pig.data;

import java.util.List;

@SuppressWarnings("rawtypes")
public abstract class TupleFactory {
    private static final TupleFactory INSTANCE = new DefaultTupleFactory();

    public static TupleFactory getInstance() {
        return INSTANCE;
    }

    public abstract Tuple newTuple();
    public abstract Tuple newTuple(int size);
    public abstract Tuple newTuple(List members);
    public abstract Tuple newTuple(Object only);
    public abstract Tuple newTupleNoCopy(List members);
    public abstract Class<? extends Tuple> tupleClass();
}
