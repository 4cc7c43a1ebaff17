package org.apache.pig.data;

import java.util.ArrayList;
import java.util.List;
import snout.Host;

@SuppressWarnings({"rawtypes", "unchecked"})
public class DefaultTupleFactory extends TupleFactory {
    @Override
    public Tuple newTuple() {
        return new DefaultTuple();
    }

    @Override
    public Tuple newTuple(int size) {
        return Host.tuple(new Object[size]);
    }

    @Override
    public Tuple newTuple(List members) {
        return new DefaultTuple(new ArrayList<Object>(members));
    }

    @Override
    public Tuple newTuple(Object only) {
        return Host.tuple(new Object[] {only});
    }

    @Override
    public Tuple newTupleNoCopy(List members) {
        return new DefaultTuple(members);
    }

    @Override
    public Class<? extends Tuple> tupleClass() {
        return DefaultTuple.class;
    }
}
