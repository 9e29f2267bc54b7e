  // GM's contents, which stay in their file: Icarus has no sparse arrays, and is slow to fill any.

  localparam RECORD_BYTES = 8 + PAGE_BYTES, BUCKETS = 16381;

  reg has_new_gm = 0;  // Set by Python.
  integer gm_file = 0;

  // A hash table of the file's records, which it numbers from 1.
  int bucket_heads[], next_in_bucket[$];
  reg [63:0] page_numbers[$];

  task index_page(input [63:0] number);
    page_numbers.push_back(number);
    next_in_bucket.push_back(bucket_heads[number%BUCKETS]);
    bucket_heads[number%BUCKETS] = page_numbers.size();
  endtask

  task open_gm;
    reg [63:0] number;
    integer status;
    if (gm_file != 0) $fclose(gm_file);
    gm_file = $fopen("{{ files.gm }}", "r+b");
    bucket_heads = new[BUCKETS];
    next_in_bucket.delete();
    page_numbers.delete();
    while ($fscanf(gm_file, "%u", number) == 1) begin
      index_page(number);
      status = $fseek(gm_file, PAGE_BYTES, 1);
    end
    has_new_gm = 0;
  endtask

  // Move to an address in the file, if it has that page.
  task seek_word(input [63:0] address, output found);
    reg [63:0] number, offset;
    integer record, status;
    if (has_new_gm) open_gm;
    number = address / PAGE_BYTES;
    record = bucket_heads[number%BUCKETS];
    found = 0;
    while (record != 0 && !found)
      if (page_numbers[record-1] == number) found = 1;
      else record = next_in_bucket[record-1];
    if (found) begin
      // An offset has 32 bits, so a longer way takes several steps.
      offset = (record - 64'd1) * RECORD_BYTES + 8 + address % PAGE_BYTES;
      status = $fseek(gm_file, offset[29:0], 0);
      repeat (offset >> 30) status = $fseek(gm_file, 1 << 30, 1);
    end
  endtask

  task gm_read(input [63:0] address, output [8*BUS_BYTES-1:0] word);
    reg found;
    integer status;
    seek_word(address, found);
    word = 0;
    if (found) status = $fscanf(gm_file, "%u", word);
  endtask

  task gm_write(input [63:0] address, input [8*BUS_BYTES-1:0] word);
    reg found;
    reg [63:0] number;
    reg [8*PAGE_BYTES-1:0] zeros;
    reg [8*80-1:0] cause;
    integer status;
    seek_word(address, found);
    if (!found) begin
      number = address / PAGE_BYTES;
      zeros = 0;
      status = $fseek(gm_file, 0, 2);
      $fwrite(gm_file, "%u%u", number, zeros);
      index_page(number);
      seek_word(address, found);
    end
    $fwrite(gm_file, "%u", word);
    $fflush(gm_file);
    if ($ferror(gm_file, cause) != 0) begin
      $display("{{ module }} unwritable {{ files.gm }}");
      $finish;
    end
  endtask
