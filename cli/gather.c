#include "gather.h"

#include "numbers.h"
#include "world.h"

#include <stdlib.h>

/* The places, in a whole row, of the blocks that one column of the grid owns. */
static MPI_Datatype blocks_of(const tropic_mpi_matrix *matrix, int grid_col)
{
    const int64_t block = matrix->layout.col_block, cycle = block * world.place->cols;
    const int64_t owned = cyclic_count(matrix->layout.cols, block, world.place->cols, grid_col);
    const int64_t bytes = size_of(matrix->local.type), whole = owned / block;
    MPI_Datatype parts[2] = {MPI_DATATYPE_NULL, MPI_BYTE}, blocks;
    MPI_Type_create_hvector((int)whole, (int)(block * bytes), cycle * bytes, MPI_BYTE, &parts[0]);
    const int lengths[2] = {1, (int)(owned % block * bytes)};
    const MPI_Aint starts[2] = {grid_col * block * bytes,
                                (grid_col * block + whole * cycle) * bytes};
    MPI_Type_create_struct(2, lengths, starts, parts, &blocks);
    MPI_Type_commit(&blocks);
    MPI_Type_free(&parts[0]);
    return blocks;
}

/* The first rank of the grid row that owns a row. */
static int owner_of(const tropic_mpi_matrix *matrix, int64_t row, int64_t *local_row)
{
    int64_t local_col;
    return tropic_mpi_locate(world.grid, &matrix->layout, row, 0, local_row, &local_col);
}

outcome gather_rows(const tropic_mpi_matrix *matrix, const source_list *sources, turn taken,
                    const tropic_matrix *rows)
{
    const tropic_matrix *local = &matrix->local;
    const int grid_cols = world.place->cols;
    MPI_Request *requests = new_array(rows->rows * grid_cols + taken.count, sizeof(MPI_Request));
    const outcome result = agree(requests ? DONE : FAILED);
    if (result != DONE || !requests) {
        free(requests);
        return result;
    }
    int pending = 0;
    int64_t local_row;
    for (int col = 0; col < grid_cols && col * matrix->layout.col_block < rows->cols; col++) {
        MPI_Datatype blocks = blocks_of(matrix, col);
        for (int64_t i = 0; i < rows->rows; i++) {
            const int32_t source = source_at(sources, taken.first + world.rank * taken.share + i);
            MPI_Irecv(row_of(rows, i), 1, blocks, owner_of(matrix, source, &local_row) + col, 0,
                      MPI_COMM_WORLD, &requests[pending++]);
        }
        MPI_Type_free(&blocks);
    }
    for (int64_t i = 0; i < taken.count && local->cols > 0; i++) {
        const int owner = owner_of(matrix, source_at(sources, taken.first + i), &local_row);
        if (owner + world.place->col == world.rank)
            MPI_Isend(row_of(local, local_row), (int)(local->cols * size_of(local->type)), MPI_BYTE,
                      (int)(i / taken.share), 0, MPI_COMM_WORLD, &requests[pending++]);
    }
    for (int i = 0; i < pending; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    free(requests);
    return DONE;
}
