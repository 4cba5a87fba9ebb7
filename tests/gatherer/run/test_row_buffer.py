import pytest

from gatherer.admin.runs import queue_run
from gatherer.run import row_buffer
from gatherer.run.leases import StoppedError
from gatherer.run.queue import Task
from gatherer.run.row_buffer import RowBuffer
from tests.shops import lease_next_job


def test_few_rows_wait_and_a_stop_loses_none(shops, monkeypatch):
    monkeypatch.setattr(row_buffer, "_MAX_SECONDS", 3600)
    queue_run(shops.database, Task.GATHER, shops.add())
    lease, batches = lease_next_job(shops.database), []
    buffer = RowBuffer(lease, lambda _, rows: batches.append(rows))
    with lease.stoppable():
        for number in range(500):
            buffer.add(number)
            assert number + 1 - sum(map(len, batches)) <= number / 20
        assert len(batches) < 100
        lease.interrupt(cancel=False)
        with pytest.raises(StoppedError):
            buffer.flush()
        buffer.flush(despite_stop=True)
    assert [row for batch in batches for row in batch] == list(range(500))
