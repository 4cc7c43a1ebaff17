package org.apache.pig;

/** snout always calls `exec` with the whole bag, so these classes serve only {@link AlgebraicEvalFunc}. */
public interface Algebraic {
    String getInitial();
    String getIntermed();
    String getFinal();
}
