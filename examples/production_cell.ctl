-- Every block passes through the whole cell.
all_stored: all eventually storer.StoredBlocks = 3;

-- No block is put on the deposit belt before it has taken up the one before.
no_overwrite: all global depositBelt.InBlockLoaded_count <= 1;
