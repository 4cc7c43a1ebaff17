package org.apache.pig.data;

import java.util.Comparator;
import java.util.Iterator;
import java.util.List;

public class SortedDataBag extends DefaultDataBag {
    private static final long serialVersionUID = 1;
    private final transient Comparator<Tuple> order;

    /** Null stands for the tuples' own order. */
    public SortedDataBag(Comparator<Tuple> order) {
        this.order = order;
    }

    @Override
    public boolean isSorted() {
        return true;
    }

    @Override
    public Iterator<Tuple> iterator() {
        ((List<Tuple>) mContents).sort(order);
        return super.iterator();
    }
}
