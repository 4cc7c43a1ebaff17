package org.apache.pig.data;

import java.util.ArrayList;
import java.util.List;

public class DefaultDataBag extends DefaultAbstractBag {
    private static final long serialVersionUID = 1;

    public DefaultDataBag() {
        this(new ArrayList<Tuple>());
    }

    public DefaultDataBag(List<Tuple> rows) {
        mContents = rows;
    }
}
