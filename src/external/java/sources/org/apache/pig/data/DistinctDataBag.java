package org.apache.pig.data;

import java.util.HashSet;

public class DistinctDataBag extends DefaultAbstractBag {
    private static final long serialVersionUID = 1;

    public DistinctDataBag() {
        mContents = new HashSet<>();
    }

    @Override
    public boolean isDistinct() {
        return true;
    }
}
