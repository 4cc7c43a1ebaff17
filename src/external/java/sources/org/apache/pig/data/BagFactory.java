package org.apache.pig.data;

import java.util.Comparator;
import java.util.List;

public abstract class BagFactory {
    private static final BagFactory INSTANCE = new DefaultBagFactory();

    public static BagFactory getInstance() {
        return INSTANCE;
    }

    public abstract DataBag newDefaultBag();
    public abstract DataBag newDefaultBag(List<Tuple> rows);
    public abstract DataBag newSortedBag(Comparator<Tuple> order);
    public abstract DataBag newDistinctBag();
}
