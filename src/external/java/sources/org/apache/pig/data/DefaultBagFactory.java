package org.apache.pig.data;

import java.util.Comparator;
import java.util.List;

public class DefaultBagFactory extends BagFactory {
    @Override
    public DataBag newDefaultBag() {
        return new DefaultDataBag();
    }

    @Override
    public DataBag newDefaultBag(List<Tuple> rows) {
        return new DefaultDataBag(rows);
    }

    @Override
    public DataBag newSortedBag(Comparator<Tuple> order) {
        return new SortedDataBag(order);
    }

    @Override
    public DataBag newDistinctBag() {
        return new DistinctDataBag();
    }
}
