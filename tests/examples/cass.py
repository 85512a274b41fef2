def fix_dat(session, folder, request):
    (folder / "测点.dat").write_bytes(b"1,448000.123,4418000.456,45.678,\r\n")
