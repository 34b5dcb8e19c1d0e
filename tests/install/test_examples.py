"""The example jobs, unchanged, against OpenSSH."""

import csv
import gzip
import hashlib
import json
from datetime import date, timedelta
from decimal import Decimal

from install.harness import FIRST_BUDGETS, VENDOR_FILES, files_in, put


def test_vendor_drop_takes_each_morning_s_file(site):
    (site.server.root / "outbox").mkdir()
    assert site.run("vendor-drop", "--today", "2025-01-07") == 3
    site.drop(7)
    assert site.run("vendor-drop", "--today", "2025-01-07") == 0
    assert site.daily_budgets() == FIRST_BUDGETS
    assert {path.name for path in site.warehouse.glob("*/*")} == {"booked_2025-01-06.csv.gz"}


def test_vendor_drop_spreads_every_budget_over_its_days(site):
    site.drop(*range(7, 14))
    assert site.run("vendor-drop", "--from", "2025-01-06", "--to", "2025-01-12") == 0
    delivered = site.daily_budgets()
    campaigns = [row for path in VENDOR_FILES.glob("*.csv")
                 for row in csv.DictReader(path.read_text("utf-8").splitlines())]
    assert {row[0] for row in delivered} == {row["campaign_id"] for row in campaigns} != set()
    for campaign in campaigns:
        start, end = (date.fromisoformat(campaign[key]) for key in ("start_date", "end_date"))
        rows = [row for row in delivered if row[0] == campaign["campaign_id"]]
        assert [row[1] for row in rows] == [
            str(start + timedelta(days)) for days in range((end - start).days + 1)]
        assert sum(Decimal(row[2]) for row in rows) == Decimal(campaign["budget"])


def test_partner_export(site, key_ring, tmp_path):
    orders = (b"order_id,email,market,amount\n1,a@example.com,DE,9.90\n"
              b"2,b@example.com,FR,15.00\n3,c@example.com,DE,4.25\n")
    put(site.home / "exports/orders_2025-01-06.csv", orders)

    assert site.run("partner-export", "--today", "2025-01-07") == 0

    sent = files_in(site.server.root / "inbox/20250106")
    listed = json.loads(sent.pop("READY.json"))["files"]
    assert {file["name"]: file["sha256"] for file in listed} == {
        name: hashlib.sha256(data).hexdigest() for name, data in sent.items()}
    verdict = tmp_path / "verdict"
    plain = {}
    for name, data in sent.items():
        plain[name] = gzip.decompress(key_ring("--status-file", verdict, "--decrypt", data=data))
        assert "GOODSIG" in verdict.read_text() and "DECRYPTION_OKAY" in verdict.read_text()
    assert plain == {"orders_DE.csv.gz.pgp": b"order_id,market,amount\n1,DE,9.90\n3,DE,4.25\n",
                     "orders_FR.csv.gz.pgp": b"order_id,market,amount\n2,FR,15.00\n"}
    assert files_in(site.home / "exports") == {"sent/orders_2025-01-06.csv": orders}


def test_folder_sync(site):
    remote = site.server.root / "reports"
    files = {"summary.pdf": bytes(range(256)), "2025/q1/sales.csv": b'a;"b\r\n', "old.txt": b"x"}
    for name, data in files.items():
        put(remote / name, data)
    assert site.run("folder-sync", "--today", "2025-01-07") == 0
    assert files_in(site.home / "reports") == files

    changes = {"summary.pdf": b"revised", "2025/q2/sales.csv": b"new"}
    for name, data in changes.items():
        put(remote / name, data, mtime=1.1e9)
    (remote / "old.txt").unlink()
    assert site.run("folder-sync", "--today", "2025-01-08") == 0
    assert files_in(site.home / "reports") == files | changes
