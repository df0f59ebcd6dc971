import signal
from concurrent.futures import ThreadPoolExecutor

import numba
import pytest
from numba.extending import overload

from neurosir.kernels.interrupts import interruptible


@pytest.mark.parametrize("last", [1, 4])
def test_ctrl_c_waits_for_the_end_of_the_turn(last):
    before, done = signal.getsignal(signal.SIGINT), []
    with pytest.raises(KeyboardInterrupt):
        for turn in interruptible(range(5)):
            if turn == last:
                signal.raise_signal(signal.SIGINT)
            done.append(turn)
    assert done == list(range(last + 1))
    assert signal.getsignal(signal.SIGINT) is before


def test_ctrl_c_does_not_wait_for_the_compiler():
    def pressed():
        pass

    @overload(pressed)
    def _():
        signal.raise_signal(signal.SIGINT)
        pytest.fail("The compiler went on.")

    before = signal.getsignal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        for _ in interruptible(range(1)):
            numba.njit(lambda: pressed())()
    assert signal.getsignal(signal.SIGINT) is before


def test_other_threads_just_iterate():
    with ThreadPoolExecutor() as pool:
        assert pool.submit(list, interruptible(range(3))).result() == [0, 1, 2]
