package org.apache.pig.data;

import java.util.List;

public class NonSpillableDataBag extends DefaultDataBag {
    private static final long serialVersionUID = 1;

    public NonSpillableDataBag() {}

    public NonSpillableDataBag(int capacity) {}

    public NonSpillableDataBag(List<Tuple> rows) {
        super(rows);
    }
}
